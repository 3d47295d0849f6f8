"""The two papers' own figures for trained models, and the tables of docs/papers.md."""
