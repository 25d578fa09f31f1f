"""What a TACOMA network needs. A cascade is a plain feed-forward network."""

from nnsim.network.family import Family, acyclic_unmet_need, has_windows

WINDOWED = Family("TACOMA network", ("CC_Order",), acyclic_unmet_need, claims=has_windows, driver="cascade.driver")
