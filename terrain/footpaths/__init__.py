"""Where pedestrians walk: `lines` lays the ways out, `probing` tests them, and `network` joins them up."""
