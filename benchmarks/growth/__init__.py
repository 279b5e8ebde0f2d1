"""How time, memory and files grow with the size of an experiment."""
