import sys

from msnb.cli import main

sys.exit(main())
