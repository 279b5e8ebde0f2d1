"""Diagnoses why torch cannot use a machine's NVIDIA GPUs, and which build of torch could."""

import subprocess
from dataclasses import dataclass

import torch

# For each build of torch: the oldest driver that it runs on, and the range of compute capabilities
# that it has kernels for. The first is the build on PyPI.
_BUILDS = {"cu130": (580, (7.5, 99.0)), "cu126": (525, (5.0, 9.0))}
_NEEDS = "The build cu130 needs driver 580 or later, and cu126 needs driver 525 or later."
_QUERY = ["nvidia-smi", "--query-gpu=name,driver_version,compute_cap", "--format=csv,noheader"]


@dataclass(frozen=True)
class Gpu:
    """A GPU as `nvidia-smi` reports it, which works even if torch does not."""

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


def is_wrong_build(gpu: Gpu | None) -> bool:
    """Whether the GPU is unusable because the wrong build of torch is installed.

    False if the fault lies with this machine, so that another node might work.
    """
    return not _installed() or (gpu is not None and _installed() not in gpu.builds())


def diagnosis(gpu: Gpu | None) -> str:
    """A message that names the driver and the build of torch, and what to change."""
    kind = f"is built for CUDA {torch.version.cuda}" if _installed() else "is a CPU-only build"
    build = f"torch {torch.__version__} {kind}"
    if gpu is None:
        found = f"{build}, and `nvidia-smi` reports no GPU driver."
        if _installed():
            return f"{found} Report this machine to your cluster's administrators. {_NEEDS}"
        return f"{found} {_installing('cu126')}"
    found = f"{build}, and the {gpu.name} has driver {gpu.driver}."
    if not (suitable := gpu.builds()):
        return (
            f"{found} No build of torch supports this GPU with this driver. Ask for a newer "
            "driver or GPU."
        )
    if _installed() in suitable:
        return (
            f"{found} These are compatible, so check with `nvidia-smi` whether the GPU is faulty "
            "or taken by another program, and whether CUDA_VISIBLE_DEVICES hides it."
        )
    return f"{found} {_installing(suitable[0])}"


def _installed() -> str | None:
    """The installed build's name, such as cu126. None for one without CUDA."""
    return torch.version.cuda and f"cu{torch.version.cuda.replace('.', '')}"


def _installing(build: str) -> str:
    return (
        f"Install the {build} build with `make install TORCH={build}`, or with `pip install "
        f"--force-reinstall torch=={torch.__version__.partition('+')[0]} "
        f"--index-url https://download.pytorch.org/whl/{build}`."
    )
