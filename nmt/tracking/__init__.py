"""The journal that every job writes, and its relay into MLflow."""
