"""`python -m retina_hub`, which is also what `accelerate launch -m retina_hub` runs."""

from retina_hub.cli import app

app(prog_name="retina-hub")
