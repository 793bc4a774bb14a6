"""The one stepper, on which every world runs."""
