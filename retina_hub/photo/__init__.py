"""Reading a photograph, finding its field of view and judging its quality."""
