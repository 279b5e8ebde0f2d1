"""Where a training's first weights come from: a trained model, several, or nowhere.

A run's own checkpoint comes before all of these, since it is loaded over them.
"""

from dataclasses import dataclass, replace

import torch

from nmt.errors import UserError
from nmt.models.architectures import Architecture, build_network
from nmt.models.combined import Combined
from nmt.models.ensemble import check_alike
from nmt.models.folder import TranslationModel
from nmt.models.interface import Seq2Seq
from nmt.settings.decoding import Decoding
from nmt.text.pipeline import TextPipeline
from nmt.text.vocabulary import TO_SOURCE, TO_TARGET
from nmt.training.checkpointing.checkpoints import load_checkpoint
from nmt.training.loop import Trainer
from nmt.training.outcome import STATE
from nmt.training.spec import TrainingSpec
from nmt.training.update.tasks import PARALLEL


@dataclass(frozen=True)
class Origin:
    spec: TrainingSpec
    models: list[TranslationModel]
    """None, the one to start from, or the members to combine."""

    @classmethod
    def of(cls, spec: TrainingSpec) -> "Origin":
        folders = [spec.start.folder] if spec.start else [m.folder for m in spec.members]
        models = [TranslationModel.load(folder) for folder in folders]
        for number, model in enumerate(models[1:], 2):
            check_alike("Member 1", models[0], f"member {number}", model)
            if model.text.source.vocabulary.tokens != models[0].text.source.vocabulary.tokens:
                raise UserError(
                    f"Members 1 and {number} have different source vocabularies. Use `ensemble`."
                )
        return cls(spec, models)

    @property
    def text(self) -> TextPipeline:
        backwards = self.spec.model.reverse_target
        if self.models:
            backwards = self.models[0].text.target.right_to_left
        text = TextPipeline.load(self.spec.text).oriented(self.spec.reverse, backwards)
        if not self.spec.methods.has_directions:
            return text
        if not text.is_joint:
            raise UserError(
                "Training in both directions needs one vocabulary, and the starting model has two."
            )
        return replace(text, tag=text.tag or (TO_SOURCE if self.spec.reverse else TO_TARGET))

    @property
    def architecture(self) -> Architecture | None:
        if len(self.models) < 2:
            return self.models[0].architecture if self.models else None
        widest = max(model.network.projection[0].size(1) for model in self.models)
        return {
            "name": "combined",
            "members": [model.architecture for model in self.models],
            "method": self.spec.combination.method,
            "width": self.spec.combination.width or widest,
        }

    def build(
        self, architecture: Architecture, text: TextPipeline, device: torch.device
    ) -> TranslationModel:
        if not self.models:
            sizes = {"vocabulary_size": len(text.target.vocabulary)}
            own = {} if text.is_joint else {"source_vocabulary_size": len(text.source.vocabulary)}
            architecture = architecture | sizes | own
        torch.manual_seed(self.spec.seed)  # the same weights on every worker
        network = build_network(architecture, text.source.vocabulary.tokens)
        if self.spec.start:
            network.load_state_dict(self.models[0].network.state_dict())
            _freeze(network, self.spec.start.frozen)
        elif isinstance(network, Combined):
            network.take_over([model.network for model in self.models])
            for member, given in zip(network.members, self.spec.members, strict=True):
                member.requires_grad_(not given.frozen)
        return TranslationModel(architecture, network.to(device), text, Decoding(method="greedy"))

    def pass_state_to(self, trainer: Trainer) -> None:
        """The parts of the starting run's last checkpoint that are to be taken over."""
        start = self.spec.start
        if not (start and (start.optimizer or start.data_position)):
            return
        saved = load_checkpoint(start.folder / STATE)
        if start.optimizer:
            trainer.optimizer.load_state_dict(saved["optimizer"])
        if start.data_position:  # its place in the order, but none of its epochs
            position = saved["tasks"]["streams"][PARALLEL]["position"]
            trainer.tasks.by_name[PARALLEL].stream.load_state_dict(
                {"position": [*position[:-1], 0]}
            )


def _freeze(network: Seq2Seq, parts: list[str]) -> None:
    output = set(network.projection)
    for name, parameter in network.named_parameters():
        layers = (part for part in ("encoder", "decoder") if part in name)
        part = "embeddings" if parameter in output else next(layers, "embeddings")
        parameter.requires_grad_(part not in parts)
