"""The ground under the roofs and treetops of a surface model, estimated from the DEM and the map."""
