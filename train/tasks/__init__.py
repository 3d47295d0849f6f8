"""What each kind of model trains on, and its quick score on held-back photographs."""

from train.recipe import Recipe
from train.tasks.detection import DetectionTask
from train.tasks.disc_cup import DiscCupTask
from train.tasks.distilled import DistilledTask
from train.tasks.papers import PaperDetectionTask, PaperDiscCupTask, PaperVesselTask
from train.tasks.task import Task
from train.tasks.vessels import VesselTask

TASKS: dict[str, dict[str, type[Task]]] = {
    "vessels": {"cameras": VesselTask, "paper": PaperVesselTask},
    "detection": {"cameras": DetectionTask, "paper": PaperDetectionTask},
    "disc_cup": {"cameras": DiscCupTask, "paper": PaperDiscCupTask},
}
"""By task, then by augmentation."""


def task_class(recipe: Recipe) -> type[Task]:
    return DistilledTask if recipe.teachers else TASKS[recipe.task][recipe.augmentation]
