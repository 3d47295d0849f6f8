"""What each kind of model trains on, and its quick score on held-back photographs."""

from train.tasks.detection import DetectionTask
from train.tasks.disc_cup import DiscCupTask
from train.tasks.task import Task
from train.tasks.vessels import VesselTask

TASKS: dict[str, type[Task]] = {"vessels": VesselTask, "detection": DetectionTask, "disc_cup": DiscCupTask}
