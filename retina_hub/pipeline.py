"""`transformers.pipeline("fundus-analysis")`: a front for `analyze`, registered by `import retina_hub.models`."""

from pathlib import Path
from typing import Any, Self

import torch
from transformers import AutoConfig, Pipeline, PreTrainedConfig
from transformers.pipelines import PIPELINE_REGISTRY

import retina_hub  # Its `analyze` is imported on first use, so the models never load the analysis that uses them.
from retina_hub.result import Analysis
from retina_hub.runtime.weights import BUNDLED, MANIFEST, load_weights


class FundusAnalysisConfig(PreTrainedConfig):
    """The `config.json` that names the three models."""

    model_type = "fundus_analysis"


class AnalysisWeights:
    """Takes the model's place in the pipeline. The analysis loads the networks, and chooses their device, itself."""

    device = torch.device("cpu")

    def __init__(self, name: str) -> None:
        self.name, self.versions = name, load_weights(name).versions

    @classmethod
    def from_pretrained(cls, name: str, revision: str | None = None, **_: Any) -> Self:
        return cls(f"{name}@{revision}" if revision and not Path(name).is_dir() else name)


class FundusAnalysisPipeline(Pipeline):
    """Takes what `analyze` takes, or a list of them, and its options. Gives an `Analysis` for each photograph."""

    _load_tokenizer = _load_feature_extractor = _load_processor = False
    _load_image_processor = _load_video_processor = False

    def __init__(self, model: AnalysisWeights, **settings: Any) -> None:
        # No tensor passes through the pipeline, so it has nothing to batch or to move.
        super().__init__(model, **settings | {"device": model.device, "batch_size": 1})

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.model.versions})"

    def _sanitize_parameters(self, **options: Any) -> tuple[dict, dict, dict]:
        options.pop("local_files_only", None)
        return {}, options, {}

    def preprocess(self, source: Any) -> dict[str, Any]:
        return {"source": source}

    def _forward(self, inputs: dict[str, Any], **options: Any) -> Analysis:
        return retina_hub.analyze(inputs["source"], weights=self.model.name, **options)

    def postprocess(self, analysis: Analysis) -> Analysis:
        return analysis


def register_pipeline() -> None:
    AutoConfig.register(FundusAnalysisConfig.model_type, FundusAnalysisConfig)
    default = {"model": (str(BUNDLED / MANIFEST), "main")}
    PIPELINE_REGISTRY.register_pipeline(MANIFEST, FundusAnalysisPipeline, AnalysisWeights, default, type="image")
