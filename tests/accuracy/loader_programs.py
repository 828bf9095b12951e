#!/usr/bin/env python3
"""Programs that a PyTorch DataLoader feeds, with random weights and generated data.

Prints "ready", and then takes a run from each line of its input, such as `workers=8,pin=1`. Each run has a loader of
its own. Its timed steps lie in the NVTX range "timed", and its time is a line of JSON.
"""

import argparse
import io
import json
import random
import sys
import time
import types
from pathlib import Path

import numpy as np
import torch
import torchvision
from PIL import Image
from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader
from torchvision.transforms import v2

sys.path.append(str(Path(__file__).resolve().parents[2] / "calibrate/workloads"))
from marks import marked
from runs import parse_run

STEPS = 32
FILES = 16
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def pictures(width, height, kind="JPEG"):
    files = []
    for _ in range(FILES):
        coarse = np.random.randint(0, 255, (height // 8, width // 8, 3), dtype=np.uint8)
        Image.fromarray(coarse).resize((width, height)).save(file := io.BytesIO(), kind)
        files.append(file.getvalue())
    return files


def opened(files, index):
    return Image.open(io.BytesIO(files[index % len(files)]))


def convolutions(*widths):
    layers = [nn.Conv2d(3, widths[0], 4, 4)]
    for narrow, wide in zip(widths, widths[1:], strict=False):
        layers += [nn.ReLU(), nn.Conv2d(narrow, wide, 3, padding=1)]
    return nn.Sequential(*layers)


class Program:
    """A data set, and the loop that consumes its batches."""

    batch_size = 1
    collate = None

    def use(self, model):
        self.model = model.to(DEVICE)
        self.optimizer = torch.optim.SGD(self.model.parameters(), lr=1e-4, momentum=0.9)

    def learn(self, loss):
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()


class ResnetJpegs(Program):
    """torchvision's ResNet-18 learns from JPEGs that PIL decodes. Each batch is dropped as soon as it is uploaded."""

    batch_size = 64

    def __init__(self):
        self.files = pictures(400, 320)
        steps = [v2.RandomCrop(224), v2.RandomHorizontalFlip(), v2.ToImage(), v2.ToDtype(torch.float32, scale=True)]
        self.transform = v2.Compose(steps)
        self.use(torchvision.models.resnet18(num_classes=10))

    def __getitem__(self, index):
        return self.transform(opened(self.files, index)), index % 10

    def consume(self, batches):
        for images, labels in batches:
            images = images.to(DEVICE, non_blocking=True)
            labels = labels.to(DEVICE, non_blocking=True)
            self.learn(loss := functional.cross_entropy(self.model(images), labels))
            loss.item()


class VitOpencv(Program):
    """torchvision's ViT labels JPEGs that OpenCV decodes to bytes. The host never waits for a result."""

    batch_size = 96

    def __init__(self):
        import cv2

        cv2.setNumThreads(0)
        self.cv2, self.files = cv2, [np.frombuffer(file, np.uint8) for file in pictures(320, 256)]
        self.use(torchvision.models.VisionTransformer(224, 16, 4, 12, 768, 3072).to(torch.bfloat16).eval())

    def __getitem__(self, index):
        return self.cv2.resize(self.cv2.imdecode(self.files[index % FILES], self.cv2.IMREAD_COLOR), (224, 224))

    @torch.inference_mode()
    def consume(self, batches):
        for images in batches:
            self.model(images.to(DEVICE, non_blocking=True).permute(0, 3, 1, 2).to(torch.bfloat16) / 255).argmax(1)


class TextTokens(Program):
    """A transformer layer classifies text that the workers tokenize. A batch is a dict of small tensors."""

    batch_size = 32

    def __init__(self):
        import tokenizers

        words = [f"w{number}" for number in range(4000)]
        vocabulary = {word: number for number, word in enumerate(["[PAD]", "[UNK]", *words])}
        self.tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece(vocabulary, unk_token="[UNK]"))
        self.tokenizer.normalizer = tokenizers.normalizers.BertNormalizer()
        self.tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
        self.tokenizer.enable_padding(length=256)
        self.tokenizer.enable_truncation(256)
        self.texts = [" ".join(random.choices(words, k=random.randint(150, 400))) for _ in range(256)]
        encoder = nn.TransformerEncoderLayer(768, 12, 3072, batch_first=True)
        self.use(nn.ModuleList([nn.Embedding(len(vocabulary), 768), encoder, nn.Linear(768, 2)]))

    def __getitem__(self, index):
        tokens = self.tokenizer.encode(self.texts[index % len(self.texts)])
        return {"ids": torch.tensor(tokens.ids), "mask": torch.tensor(tokens.attention_mask), "label": index % 2}

    def consume(self, batches):
        embed, encode, classify = self.model
        for batch in batches:
            batch = {name: tensor.to(DEVICE) for name, tensor in batch.items()}
            with torch.autocast(DEVICE, torch.bfloat16):
                scores = classify(encode(embed(batch["ids"]), src_key_padding_mask=batch["mask"] == 0)[:, 0])
            self.learn(loss := functional.cross_entropy(scores.float(), batch["label"]))
            loss.item()


class DetectionLists(Program):
    """As in torchvision's detection recipes, a batch is a list of a few images and a list of dicts of their targets."""

    batch_size = 4

    def __init__(self):
        self.files = pictures(800, 600) + pictures(640, 640)
        steps = [v2.ColorJitter(brightness=0.2), v2.ToImage(), v2.ToDtype(torch.float32, scale=True), v2.ToPureTensor()]
        self.transform = v2.Compose(steps)
        self.use(convolutions(128, 256, 256, 4))

    def __getitem__(self, index):
        boxes = 1 + index % 7
        target = {"boxes": torch.rand(boxes, 4), "labels": torch.ones(boxes, dtype=torch.int64)}
        return self.transform(opened(self.files, 7 * index)), target

    @staticmethod
    def collate(samples):
        return tuple(zip(*samples, strict=True))

    def consume(self, batches):
        for images, targets in batches:
            images = [image.to(DEVICE) for image in images]
            targets = [{name: tensor.to(DEVICE) for name, tensor in target.items()} for target in targets]
            padded = [functional.pad(image, (0, 800 - image.shape[2], 0, 640 - image.shape[1])) for image in images]
            boxes = torch.stack([target["boxes"][0] for target in targets])
            self.learn(loss := functional.l1_loss(self.model(torch.stack(padded)).mean((2, 3)), boxes))
            loss.item()


class StoredFeatures(Program):
    """A small network learns from stored features, so the workers only copy, and moving a batch is most of a step."""

    batch_size = 128

    def __init__(self):
        self.features = np.random.rand(512, 64, 1024).astype(np.float16)
        self.use(nn.Sequential(nn.Linear(1024, 2048), nn.GELU(), nn.Linear(2048, 100)))

    def __getitem__(self, index):
        return torch.from_numpy(self.features[index % 512]).float(), index % 100

    def consume(self, batches):
        for features, labels in batches:
            scores = self.model(features.to(DEVICE, non_blocking=True)).mean(1)
            self.learn(functional.cross_entropy(scores, labels.to(DEVICE, non_blocking=True)))


class SegmentationMasks(Program):
    """A convolutional network learns masks from PNGs. A batch is a dict of two large tensors."""

    batch_size = 8

    def __init__(self):
        self.files, self.masks = pictures(512, 512), pictures(128, 128, "PNG")
        steps = [v2.ToImage(), v2.ToDtype(torch.float32, scale=True), v2.Normalize([0.5] * 3, [0.25] * 3)]
        self.transform = v2.Compose([*steps, v2.ToPureTensor()])
        self.use(convolutions(128, 256, 256, 16))

    def __getitem__(self, index):
        mask = opened(self.masks, index).convert("L").resize((512, 512), Image.Resampling.NEAREST)
        return {"image": self.transform(opened(self.files, index)), "mask": torch.tensor(np.array(mask) // 16).long()}

    def consume(self, batches):
        for batch in batches:
            batch = {name: tensor.to(DEVICE, non_blocking=True) for name, tensor in batch.items()}
            scores = functional.interpolate(self.model(batch["image"]), scale_factor=4)
            self.learn(functional.cross_entropy(scores, batch["mask"]))


class Spectrograms(Program):
    """torchvision's AlexNet learns from spectrograms that the workers compute. A batch has 4 MiB."""

    batch_size = 24

    def __init__(self):
        self.sounds, self.window = torch.randn(FILES, 52_000), torch.hann_window(1024)
        self.bands = torch.rand(128, 513)
        self.use(torchvision.models.alexnet(num_classes=35))

    def __getitem__(self, index):
        spectrum = torch.stft(self.sounds[index % FILES], 1024, 160, window=self.window, return_complex=True)
        return (self.bands @ spectrum.abs()).log1p()[None], index % 35

    def consume(self, batches):
        for sounds, labels in batches:
            sounds, labels = sounds.to(DEVICE, non_blocking=True), labels.to(DEVICE, non_blocking=True)
            self.learn(loss := functional.cross_entropy(self.model(sounds.expand(-1, 3, -1, -1)), labels))
            loss.item()


PROGRAMS = {
    "resnet_jpegs": ResnetJpegs,
    "vit_opencv": VitOpencv,
    "text_tokens": TextTokens,
    "detection_lists": DetectionLists,
    "stored_features": StoredFeatures,
    "segmentation_masks": SegmentationMasks,
    "spectrograms": Spectrograms,
}


def wait_for_gpu():
    if DEVICE == "cuda":
        torch.cuda.synchronize()


def timed_ms(program, workers, pin, steps, name="timed"):
    queue = 2 * workers
    warm_up = 4 + queue
    samples = range((warm_up + steps + queue) * program.batch_size)  # The workers stay busy to the end.
    options = {"num_workers": workers, "pin_memory": bool(pin), "collate_fn": program.collate, "timeout": 20}
    batches = iter(DataLoader(program, program.batch_size, sampler=samples, **options))
    marks = []

    # One loop takes all the batches, so that the first timed step drops the batch before it as every other does.
    def paced():
        for _ in range(warm_up):
            yield next(batches)
        wait_for_gpu()
        with marked(name):
            marks.append(time.perf_counter())
            for _ in range(steps):
                yield next(batches)
            wait_for_gpu()
            marks.append(time.perf_counter())

    program.consume(paced())
    for _ in batches:  # A worker can abort if it exits with a batch in flight.
        pass
    return 1000 * (marks[1] - marks[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", choices=PROGRAMS)
    args = parser.parse_args()
    random.seed(0)
    np.random.seed(0)
    torch.manual_seed(0)
    program = PROGRAMS[args.program]()
    defaults = {"workers": 2, "pin": 0, "steps": STEPS}
    timed_ms(program, workers=1, pin=0, steps=1, name="warm_up")
    print("ready", flush=True)
    for run in map(str.strip, sys.stdin):
        elapsed_ms = timed_ms(program, **defaults | parse_run(run, types.SimpleNamespace(**defaults)))
        print(json.dumps({"run": run, "ms": round(elapsed_ms, 2)}), flush=True)


if __name__ == "__main__":
    main()
