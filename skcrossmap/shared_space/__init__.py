"""Many spaces in one, through the dictionaries that join them."""
