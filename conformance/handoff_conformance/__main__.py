from handoff_conformance.cli import main

raise SystemExit(main())
