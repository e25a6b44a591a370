from b2p.cli import main

main()
