import sys

from pyg_oneshot.cli.main import main

sys.exit(main())
