"""Small torch models. Importing this skips a test module where PyTorch is missing."""

from tests.needs import optional

torch = optional("torch")
nn = torch.nn


class Around(nn.Module):
    """Embeds the past, applies `body(self, steps)`, and forecasts three steps from all that it returns."""

    def __init__(self, body, **parts):
        super().__init__()
        self.embed, self.body, self.head = nn.Linear(2, 4), body, nn.LazyLinear(3)
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, dynamic):
        self.padded = (dynamic == 0).all(dim=-1)
        return self.head(self.body(self, self.embed(dynamic)).flatten(1))


def around(body, **parts):
    model = Around(body, **parts)
    model(torch.ones(2, 6, 2))
    return shaken(model)


def shaken(model):
    """Stands in for training, and gives the same weights whichever tests ran before."""
    generator = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for name, weight in model.named_parameters():
            noise = torch.randn(weight.shape, generator=generator)
            weight.copy_(1 + 0.1 * noise if "norm" in name and "weight" in name else 0.6 * noise)
    return model


def called(model, *streams):
    with torch.no_grad():
        return model.eval()(*map(torch.tensor, streams)).numpy()
