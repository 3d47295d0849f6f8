"""Finding weights and running their networks, without importing `torch` unless a GPU calls for it."""
