"""Go-Explore (Ecoffet et al., 2021): keep the ways to many cells, return to one, and play on."""
