"""2D boxes from a transformers detector, with fixed labels or an open vocabulary."""

from pathlib import Path
from typing import Any

import cv2
import torch
from transformers import (
    MODEL_FOR_ZERO_SHOT_OBJECT_DETECTION_MAPPING,
    AutoConfig,
    AutoModelForObjectDetection,
    AutoModelForZeroShotObjectDetection,
    AutoProcessor,
    ResNetConfig,
)

from sparc_core.cad.classes import CATEGORIES
from sparc_core.datasets.frame import DepthMap, Frame
from sparc_core.devices import pick_device
from sparc_core.perception.detection.labels import PROMPTS, category_of, classes_among
from sparc_core.perception.hub import ModelError, load_weights, model_folder, using
from sparc_core.perception.pictures import shrunk
from sparc_core.records import Detection

_LONGEST_SIDE = 1333  # the most that a detector's own processor keeps
# DETR was trained on 480 to 800 pixels. Furniture is large, and this halves the time.
_DETR_SHORTER_SIDE = 600
_SAME_OBJECT_IOU = 0.55
_SAME_OBJECT_IOU_ACROSS_CLASSES = 0.8

# The DETR family's checkpoints name timm's ResNet-50, which needs timm and torchvision.
# transformers has the same network under other names.
_RESNET_NAMES = {
    r"model\.conv1\.": "model.embedder.embedder.convolution.",
    r"model\.bn1\.": "model.embedder.embedder.normalization.",
    **{
        rf"layer{stage + 1}\.(\d+)\.{theirs}\.": rf"encoder.stages.{stage}.layers.\1.{ours}."
        for stage in range(4)
        for theirs, ours in [
            *((f"conv{n + 1}", f"layer.{n}.convolution") for n in range(3)),
            *((f"bn{n + 1}", f"layer.{n}.normalization") for n in range(3)),
            (r"downsample\.0", "shortcut.convolution"),
            (r"downsample\.1", "shortcut.normalization"),
        ]
    },
}


class HubDetector:
    """A `Detector` that gives boxes without masks, from colour alone."""

    def __init__(self, name: str, device: str = "auto") -> None:
        self._name, self._device = name, pick_device(device)
        try:
            folder = model_folder(name)
        except ModelError as error:
            raise ModelError(f"{error}; give `boxes`, or another `detector`") from error
        with using(name):
            config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
            self._open_vocabulary = type(config) in MODEL_FOR_ZERO_SHOT_OBJECT_DETECTION_MAPPING
            self.model = self._load(folder, config)
            self._processor = AutoProcessor.from_pretrained(folder, trust_remote_code=False)
        self.model.to(self._device, memory_format=torch.channels_last)
        if config.model_type == "detr":
            self._processor.size.shortest_edge = _DETR_SHORTER_SIDE
        labels = PROMPTS if self._open_vocabulary else list(config.id2label.values())
        if not any(map(category_of, labels)):
            raise ModelError(f"{name}: none of this detector's labels is a class of furniture")
        self.classes = classes_among(labels)

    def detect(self, frame: Frame, depth: DepthMap | None) -> list[Detection]:
        """Best first, and numbered from 1."""
        camera = frame.camera
        image, _ = shrunk(frame, _LONGEST_SIDE)
        with using(self._name):
            candidates = self._run(image, (camera.height, camera.width))
        found = []
        for box, label, score in candidates:
            category, inside = category_of(label), camera.clip(box)
            if category and inside:
                found.append(Detection(inside, category, score=score))
        return [
            Detection(kept.box, kept.category, number, score=kept.score)
            for number, kept in enumerate(without_duplicates(found), start=1)
        ]

    def _load(self, folder: Path, config: Any) -> Any:
        if self._open_vocabulary:
            return load_weights(AutoModelForZeroShotObjectDetection, folder)
        backbone = getattr(config, "backbone_config", None)
        if getattr(backbone, "backbone", None) != "resnet50" or getattr(config, "dilation", False):
            return load_weights(AutoModelForObjectDetection, folder)
        stages = list(config.backbone_config.out_indices)
        config.backbone_config = ResNetConfig()
        config.backbone_config.out_indices = stages
        return load_weights(
            AutoModelForObjectDetection, folder, config=config, key_mapping=_RESNET_NAMES
        )

    @torch.inference_mode()
    def _run(self, image: Any, size: tuple[int, int]) -> list[tuple[Any, str, float]]:
        """Boxes in an image of `size`, labels and scores, at the processor's own threshold."""
        text = {"text": [list(PROMPTS)], "padding": True} if self._open_vocabulary else {}
        inputs = self._processor(
            images=image, **text, input_data_format="channels_last", return_tensors="pt"
        )
        outputs = self.model(**inputs.to(self._device))
        if self._open_vocabulary:
            (result,) = self._processor.post_process_grounded_object_detection(
                outputs, target_sizes=[size], text_labels=text["text"]
            )
            labels = result["text_labels"]
        else:
            (result,) = self._processor.post_process_object_detection(outputs, target_sizes=[size])
            labels = [self.model.config.id2label[label] for label in result["labels"].tolist()]
        return list(zip(result["boxes"].tolist(), labels, result["scores"].tolist(), strict=True))


def without_duplicates(detections: list[Detection]) -> list[Detection]:
    """The best box of each object, best first. One object may come under two classes."""
    boxes = [(x1, y1, x2 - x1, y2 - y1) for x1, y1, x2, y2 in (found.box for found in detections)]
    scores = [found.score for found in detections]
    classes = [CATEGORIES.index(found.category) for found in detections]
    within = set(cv2.dnn.NMSBoxesBatched(boxes, scores, classes, 0, _SAME_OBJECT_IOU))
    across = cv2.dnn.NMSBoxes(boxes, scores, 0, _SAME_OBJECT_IOU_ACROSS_CLASSES)
    return [detections[index] for index in across if index in within]
