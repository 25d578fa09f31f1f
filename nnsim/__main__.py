import sys

from nnsim.cli.main import main

sys.exit(main())
