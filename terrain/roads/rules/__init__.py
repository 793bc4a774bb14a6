"""The rules of the road: signals, signs and crossings, and where their lines lie."""
