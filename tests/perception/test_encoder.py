"""The image encoder, against transformers' DINOv2. These download both sizes."""

import numpy as np
import pytest
import torch
import transformers as hf

from sparc_core.perception.encoder import Encoder, shared_encoder
from sparc_core.perception.encoder_config import ENCODERS, PATCH, EncoderConfig
from sparc_core.perception.hub import ModelError, model_folder
from sparc_core.perception.pictures import resampled


def reference_features(config, pixels):
    model = hf.Dinov2Model.from_pretrained(model_folder(config.encoder))
    scaled = (pixels / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    with torch.inference_mode():
        images = torch.tensor(scaled, dtype=torch.float32).permute(0, 3, 1, 2)
        states = model(images, output_hidden_states=True).hidden_states
        tokens = torch.cat([model.layernorm(states[n][:, 1:]) for n in config.layers], dim=2)
    return tokens.unflatten(1, (pixels.shape[1] // PATCH, -1)).numpy()


def pictures(examples, across, down):
    return np.stack([resampled(each.color, across * PATCH, down * PATCH) for each in examples])


def relative_error(found, expected):
    assert found.shape == expected.shape
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("size", ENCODERS)
@pytest.mark.parametrize(("count", "across", "down"), [(1, 20, 15), (2, 3, 7), (1, 49, 1)])
def test_the_graph_gives_the_published_features_but_for_rounding(
    examples, size, count, across, down
):
    config, pixels = ENCODERS[size], pictures(examples[:count], across, down)
    found = shared_encoder(config, "cpu").encode_batch(pixels)
    assert relative_error(found, reference_features(config, pixels)) < 0.2  # training's noise: 0.3


def test_training_sees_nearly_the_published_features(examples):
    config, pixels = EncoderConfig(), pictures(examples[:2], 8, 6)
    found = Encoder(config, "cpu", for_training=True).encode_batch(pixels)
    assert relative_error(found, reference_features(config, pixels)) < 0.03


def test_another_dinov2_runs_in_pytorch_if_it_has_the_expected_sizes(examples, tmp_path):
    sizes = hf.Dinov2Config(hidden_size=128, num_hidden_layers=2, num_attention_heads=2)
    hf.Dinov2Model(sizes).save_pretrained(tmp_path)
    config, pixels = EncoderConfig(str(tmp_path), (1, 2), 128), pictures(examples[:1], 4, 3)
    found = Encoder(config, "cpu").encode_batch(pixels)
    assert relative_error(found, reference_features(config, pixels)) < 1e-4
    with pytest.raises(ModelError, match="cannot use this model"):
        Encoder(EncoderConfig(str(tmp_path)), "cpu")


def test_networks_of_any_configuration_share_an_images_encoding(examples):
    first, second = pictures(examples[:2], 4, 3)
    features = shared_encoder(EncoderConfig(), "cpu").encode(first)
    same_encoder = shared_encoder(EncoderConfig(patches=12), "cpu")
    assert not np.allclose(same_encoder.encode(second), features)
    assert same_encoder.encode(first.copy()) is features
