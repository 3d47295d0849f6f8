"""Pictures, tables and PDFs of an `Analysis`."""
