import sys

from nnsim.cli.main import launch

sys.exit(launch())
