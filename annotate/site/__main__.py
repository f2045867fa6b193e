from annotate.site.cli import main

main()
