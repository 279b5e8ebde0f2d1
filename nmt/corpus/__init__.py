"""Users' text: reading it, storing it, and finding overlap in it."""
