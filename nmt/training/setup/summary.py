"""Recording what a training consists of before it starts: its model, data and chosen settings."""

from nmt.plan.keys import key_of
from nmt.training.distributed.shards import is_sharded
from nmt.training.setup.assembly import Assembly


def record_setup(parts: Assembly) -> None:
    """Write the set-up to the journal, as parameters for MLflow and as notices for the user."""
    journal, recipe, model, data = parts.journal, parts.recipe, parts.model, parts.data
    parameters = sum(parameter.numel() for parameter in model.network.parameters())
    counts = {
        "parameters": parameters,
        "vocabulary_size": len(model.text.target.vocabulary),
        "source_vocabulary_size": len(model.text.source.vocabulary),
        "pairs_per_epoch": len(data.mixture),
        "tokens_per_epoch": data.tokens,
        "streams": ", ".join(parts.tasks),
    }
    trained = sum(p.numel() for p in model.network.parameters() if p.requires_grad)
    name, some = f"A {model.architecture['name']} model", ""
    if parts.is_hugging_face:
        name, some = f"{model.architecture['origin']}, a model", f", of which {trained:,} train"
        counts |= {"public_model": model.architecture["origin"], "trained_parameters": trained}
    journal.params(counts | {name: choice.value for name, choice in recipe.choices.items()})
    # Record a hash of each monitored set, so its curves can still be found if the set is renamed.
    if monitored := parts.spec.monitored:
        journal.write("monitored", values={name: key_of(text) for name, text in monitored.items()})
    hardware = f"{parts.workers.size} × {parts.workers.device.type}"
    hardware += " with FSDP" * is_sharded(model.network)
    journal.write("tags", values={"workers": hardware})
    caps = " and ".join(f"{cap:,} {unit}" for unit, cap in vars(recipe.caps).items() if cap)
    objective = " + ".join(
        ["cross-entropy", *(name for name, method in parts.spec.methods if method)]
    )
    journal.notice(
        f"{name} of {parameters:,} parameters{some}, on {hardware}: "
        f"{objective}; {len(data.mixture):,} pairs in an epoch, and up to {caps} in a step."
    )
    if len(data.shares) > 1:
        journal.params({f"share.{d}": round(share, 4) for d, share in data.shares.items()})
        shares = ", ".join(f"{d} {share:.0%}" for d, share in data.shares.items())
        journal.notice(f"The directions' shares of an epoch: {shares}.")
    if recipe.choices:
        journal.notice(f"Chosen: {recipe.explanation()}.")
    for what in recipe.out_of_reach(parts.spec.methods.phases or ()):
        journal.notice(f"Warning: training ends before {what}.")
    if (last := recipe.schedule.last_useful_step) < recipe.planned_steps:
        journal.notice(
            f"Warning: the learning rate is zero after step {last:,}, so any later steps learn "
            "nothing. Raise `training.decay_steps`, or set `training.min_learning_rate`."
        )
