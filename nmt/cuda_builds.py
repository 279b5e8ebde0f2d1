"""Why torch cannot use a machine's NVIDIA GPUs, and which build of torch could."""

import subprocess
from dataclasses import dataclass

import torch

# The oldest driver that each build runs on, and the compute capabilities that it has kernels for.
# The first is what PyPI serves.
_BUILDS = {"cu130": (580, (7.5, 99.0)), "cu126": (525, (5.0, 9.0))}
_QUERY = ["nvidia-smi", "--query-gpu=name,driver_version,compute_cap", "--format=csv,noheader"]


@dataclass(frozen=True)
class Gpu:
    """A GPU as its driver describes it, which needs no working torch."""

    name: str
    driver: str
    capability: float

    @classmethod
    def find(cls) -> "Gpu | None":
        """The machine's first GPU, or None if no driver reports one."""
        try:
            listing = subprocess.run(_QUERY, capture_output=True, text=True, timeout=30, check=True)
            name, driver, capability = listing.stdout.splitlines()[0].rsplit(", ", 2)
            return cls(name, driver, float(capability))
        except (OSError, subprocess.SubprocessError, IndexError, ValueError):
            return None

    def builds(self) -> list[str]:
        """The builds of torch that can use this GPU with its driver, the newest first."""
        version = int(self.driver.partition(".")[0])
        return [
            build
            for build, (oldest, (lowest, highest)) in _BUILDS.items()
            if version >= oldest and lowest <= self.capability <= highest
        ]


def diagnosis(gpu: Gpu | None) -> str:
    """Name the driver and the installed build of torch, and say what to change."""
    installed = torch.version.cuda and f"cu{torch.version.cuda.replace('.', '')}"
    build = f"torch {torch.__version__} is " + (f"a {installed} build" if installed else "CPU-only")
    if gpu is None:
        needs = ", and ".join(
            f"{name} needs driver {d} or later" for name, (d, _) in _BUILDS.items()
        )
        return (
            f"{build}, and `nvidia-smi` reports no GPU driver here. Check that the machine has "
            f"one, and that the build suits it: {needs}. {_installing('cu126')}"
        )
    found = f"{build}, and the {gpu.name} has driver {gpu.driver}."
    if not (suitable := gpu.builds()):
        return f"{found} No build of torch supports the two. Ask for a newer driver or GPU."
    if installed in suitable:
        return (
            f"{found} The two suit each other, so check with `nvidia-smi` whether the GPU is "
            "faulty or taken by another program, and whether CUDA_VISIBLE_DEVICES hides it."
        )
    return f"{found} {_installing(suitable[0])}"


def _installing(build: str) -> str:
    return (
        f"Install the {build} build with `make install TORCH={build}`, or with `pip install "
        f"--force-reinstall torch=={torch.__version__.partition('+')[0]} "
        f"--index-url https://download.pytorch.org/whl/{build}`."
    )
