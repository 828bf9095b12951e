"""The programs that record_gpus.py records. Each builds its data, and returns its fixed work as a function."""

import torch
import torchvision
from torch import nn
from torch.nn import functional

DEVICE = "cuda"


def repeated(step, count):
    def work():
        for _ in range(count):
            step()

    return work


def training(model, optimizer, loss, passes=1):
    def step():
        optimizer.zero_grad()
        for _ in range(passes):
            loss(model).backward()
        optimizer.step()

    return step


def gpt(layers, width):
    import transformers

    config = transformers.GPT2Config(n_layer=layers, n_embd=width, n_head=width // 64, use_cache=False)
    return transformers.GPT2LMHeadModel(config).to(DEVICE).train()


def language_loss(batch, length):
    tokens = torch.randint(50257, (batch, length), device=DEVICE)

    def loss(model):
        with torch.autocast(DEVICE, torch.bfloat16):
            return model(input_ids=tokens, labels=tokens).loss

    return loss


def image_loss(batch):
    images, labels = torch.randn(batch, 3, 224, 224, device=DEVICE), torch.randint(1000, (batch,), device=DEVICE)
    return lambda model: functional.cross_entropy(model(images), labels)


# GPU-bound programs of different kinds, for --gpu


def gpt_training():
    model = gpt(6, 1024)
    return training(model, torch.optim.AdamW(model.parameters(), 1e-5, fused=True), language_loss(24, 1024))


def vit_inference():
    model = torchvision.models.vit_b_16().to(DEVICE).half().eval()
    images = torch.randn(768, 3, 224, 224, device=DEVICE).half()
    return torch.no_grad()(lambda: model(images))


def segmentation():
    model = torchvision.models.segmentation.deeplabv3_resnet50(weights_backbone=None).to(DEVICE).eval()
    images = torch.randn(48, 3, 512, 512, device=DEVICE)
    return torch.no_grad()(lambda: model(images)["out"].argmax(1))


def recommender():
    rows, batch = 2_000_000, 131072
    tables = [nn.EmbeddingBag(rows, 128, mode="sum", device=DEVICE) for _ in range(6)]
    top = nn.Sequential(nn.Linear(768, 512), nn.ReLU(), nn.Linear(512, 256), nn.ReLU(), nn.Linear(256, 1)).to(DEVICE)
    model = nn.ModuleList([*tables, top])
    bags = [torch.randint(rows, (batch, 20), device=DEVICE) for _ in tables]
    clicks = torch.rand(batch, 1, device=DEVICE)

    def loss(_):
        features = torch.cat([table(bag) for table, bag in zip(tables, bags, strict=True)], 1)
        return functional.binary_cross_entropy_with_logits(top(features), clicks)

    return repeated(training(model, torch.optim.Adagrad(model.parameters()), loss), 2)


def message_passing():
    nodes, edges = 1_000_000, 12_000_000
    sources, targets = torch.randint(nodes, (2, edges), device=DEVICE)
    features = torch.randn(nodes, 128, device=DEVICE)
    layers = [nn.Linear(128, 128, device=DEVICE) for _ in range(6)]

    def work():
        state = features
        for layer in layers:
            summed = torch.zeros_like(state).index_add_(0, targets, state[sources])
            state = functional.normalize(functional.relu(layer(summed + state)))

    return torch.no_grad()(work)


def spectral_solver():
    field = torch.rand(512, 512, 512, device=DEVICE)
    damping = torch.rand(512, 512, 257, device=DEVICE)
    return repeated(lambda: torch.fft.irfftn(torch.fft.rfftn(field - field**3) * damping), 16)


def long_context_decoding():
    width, heads, batch = 4096, 32, 16

    def weights(*shape):
        return torch.randn(shape, device=DEVICE, dtype=torch.bfloat16) / 64

    layers = [
        (
            weights(width, width),
            weights(4 * width, width),
            weights(width, 4 * width),
            weights(2, batch, heads, 8192, 128),
        )
        for _ in range(8)
    ]
    token = weights(batch, width)

    def step():
        state = token
        for query, up, down, (keys, values) in layers:
            asked = functional.linear(functional.rms_norm(state, [width]), query).view(batch, heads, 1, 128)
            state = state + functional.scaled_dot_product_attention(asked, keys, values).reshape(batch, width)
            state = state + functional.linear(functional.silu(functional.linear(state, up)), down)

    return repeated(step, 6)


def cupy_conjugate_gradients():
    import cupy
    from cupyx.scipy import sparse

    side = 6000
    size = side * side
    bands = cupy.array([[-1.0], [-1.0], [4.0], [-1.0], [-1.0]]) * cupy.ones(size)
    matrix = sparse.dia_matrix((bands, cupy.array([-side, -1, 0, 1, side])), shape=(size, size)).tocsr()
    given = cupy.random.rand(size)

    def work():
        answer, rest, direction = cupy.zeros(size), given.copy(), given.copy()
        norm = rest @ rest
        for _ in range(20):
            image = matrix @ direction
            length = norm / (direction @ image)
            answer += length * direction
            rest -= length * image
            norm, before = rest @ rest, norm
            direction = rest + norm / before * direction

    return work


PAIRS = [
    gpt_training,
    vit_inference,
    segmentation,
    recommender,
    message_passing,
    spectral_solver,
    long_context_decoding,
    cupy_conjugate_gradients,
]


# Written after the model was corrected with those above


def convnext_training():
    model = torchvision.models.convnext_small().to(DEVICE, memory_format=torch.channels_last)
    loss = torch.autocast(DEVICE, torch.bfloat16)(image_loss(192))
    return training(model, torch.optim.AdamW(model.parameters(), 1e-5), loss)


def lstm_training():
    model = nn.LSTM(2048, 2048, 2, device=DEVICE)
    sequence = torch.randn(48, 2048, 2048, device=DEVICE)
    return training(
        model, torch.optim.RMSprop(model.parameters(), 1e-5), lambda lstm: lstm(sequence)[0].square().mean()
    )


def vector_search():
    stored = functional.normalize(torch.randn(4_000_000, 512, device=DEVICE)).half()
    queries = torch.randn(8, 256, 512, device=DEVICE).half()
    return lambda: [(batch @ stored.T).topk(50) for batch in queries]


def monte_carlo():
    def step():
        paths = (0.01 * torch.randn(1_000_000, 256, device=DEVICE, dtype=torch.float64)).cumsum(1).exp()
        return torch.where(paths.amax(1) < 1.4, (paths.mean(1) - 1).clamp_min(0), 0).mean()

    return repeated(step, 8)


def audio_features():
    sound = torch.randn(512, 480_000, device=DEVICE)
    window, filters = torch.hann_window(1024, device=DEVICE), torch.rand(128, 513, device=DEVICE)

    def step():
        power = torch.stft(sound, 1024, 256, window=window, return_complex=True).abs().square()
        return functional.layer_norm((filters @ power).log1p(), [1876])

    return repeated(step, 5)


def cupy_shallow_water():
    import cupy

    height, east, north = cupy.random.rand(3, 10000, 10000, dtype=cupy.float32)

    def step():
        east[:, 1:] -= 0.01 * (height[:, 1:] - height[:, :-1])
        north[1:] -= 0.01 * (height[1:] - height[:-1])
        height[...] -= 0.01 * (cupy.roll(east, -1, 1) - east + cupy.roll(north, -1, 0) - north)

    return repeated(step, 10)


SECOND_PAIRS = [convnext_training, lstm_training, vector_search, monte_carlo, audio_features, cupy_shallow_water]


# The blind set: no part of the model was made with these in view.


def inference(model, inputs, count):
    model = model.to(DEVICE).half().eval()
    return repeated(torch.no_grad()(lambda: model(inputs)), count)


def swin_inference():
    return inference(torchvision.models.swin_b(), torch.randn(128, 3, 224, 224, device=DEVICE).half(), 2)


def video_inference():
    return inference(torchvision.models.video.r3d_18(), torch.randn(32, 3, 16, 112, 112, device=DEVICE).half(), 8)


def bert_training():
    import transformers

    model = transformers.BertForMaskedLM(transformers.BertConfig(vocab_size=50257, num_hidden_layers=6)).to(DEVICE)
    return repeated(training(model.train(), torch.optim.AdamW(model.parameters(), 1e-5), language_loss(64, 512)), 2)


def mobilenet_training():
    model = torchvision.models.mobilenet_v2().to(DEVICE)
    return training(model, torch.optim.RMSprop(model.parameters(), 1e-4), image_loss(384))


def k_means():
    points = torch.randn(2_000_000, 64, device=DEVICE)
    centres = points[:512].clone()

    def step():
        nearest = torch.cdist(points, centres).argmin(1)
        centres.index_reduce_(0, nearest, points, "mean", include_self=False)

    return repeated(step, 6)


def column_statistics():
    table = torch.randn(4096, 32768, device=DEVICE)
    return repeated(lambda: (table.cumsum(1), table.topk(64), table.std(0), table.softmax(1), table.median(1)), 4)


BLIND_PAIRS = [swin_inference, video_inference, bert_training, mobilenet_training, k_means, column_statistics]


# The programs of public traces from a V100 and an A100, with the defaults of their versions of PyTorch


def resnet50_of_2021():
    torch.backends.cudnn.benchmark = True
    model, loss = torchvision.models.resnet50().to(DEVICE), image_loss(32)
    optimizer = torch.optim.SGD(model.parameters(), 0.001, momentum=0.9, foreach=False)

    def step():
        optimizer.zero_grad(set_to_none=False)
        loss(model).backward()
        optimizer.step()

    return step


def alexnet():
    model, images = torchvision.models.alexnet().to(DEVICE), torch.rand(128, 3, 224, 224, device=DEVICE)
    return lambda: model(images)


GENERATIONS = [resnet50_of_2021, alexnet]


# For --ranks. Each takes a function that wraps its model, in DDP or in nothing.


def resnet50(wrap, batch=128):
    model = wrap(torchvision.models.resnet50().to(DEVICE))
    return training(model, torch.optim.SGD(model.parameters(), 0.001, momentum=0.9), image_loss(batch))


def resnet50_host_bound(wrap):
    return resnet50(wrap, 4)


def gpt2(wrap):
    model = wrap(gpt(12, 768))
    return training(model, torch.optim.AdamW(model.parameters(), 1e-5), language_loss(16, 1024))


DATA_PARALLEL = [resnet50, resnet50_host_bound, gpt2]
