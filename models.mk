# The release of the public catalog that the model table is made from. Raise it to renew the table.
CATALOG_VERSION = 1.12.0

.PHONY: models

models:
	rm -rf .tools/catalog && mkdir -p .tools/catalog
	cd .tools/catalog && npm pack --silent @earendil-works/pi-ai@$(CATALOG_VERSION) && tar -xzf *.tgz
	go run ./proxy/modeltable/generate .tools/catalog/package/dist/providers/data >.tools/catalog/table.tsv
	mv .tools/catalog/table.tsv proxy/modeltable/table.tsv
