"""Lets threadpoolctl, and so joblib and scikit-learn, limit reduc's threads."""

import threadpoolctl

from ._core import version


class _Controller(threadpoolctl.LibController):  # type: ignore[misc]
    user_api = internal_api = "reduc"
    filename_prefixes = ("libreduc",)
    check_symbols = ("reduc_get_num_threads", "reduc_set_num_threads")

    def get_num_threads(self) -> int:
        return int(self.dynlib.reduc_get_num_threads())

    def set_num_threads(self, num_threads: int) -> None:
        self.dynlib.reduc_set_num_threads(num_threads)

    def get_version(self) -> str:
        return version


threadpoolctl.register(_Controller)
