"""The networks behind one interface, and the folders in which models are saved."""
