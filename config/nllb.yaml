# Fine-tuning NLLB (NLLB Team 2022) on Spanish to Aymara, in full and with LoRA, beside the model as
# it is. NOT RUN: its DAG builds, but it has not been tried with the published weights, which are for
# non-commercial use. config/americasnlp.yaml says whose data this is, and how to lay it out.
#
#   nmt run config/nllb.yaml --profile slurm --config 'data={root: /data/americasnlp}'
name: nllb
output: results-nllb
languages: {source: es, target: ayr}  # Central Aymara, the variety that NLLB has

data:
  root: americasnlp
  train:
    official: {source: aym/train.es.gz, target: aym/train.aym.gz}
  dev: {source: aym/dev.es.gz, target: aym/dev.aym.gz}
  test: {source: aym/test.es.gz, target: aym/test.aym.gz}

validation: {metric: chrf}
scoring: {metrics: [chrf, bleu]}

systems:
  public: {pretrained: hf:facebook/nllb-200-distilled-600M}
  tuned: {start: hf:facebook/nllb-200-distilled-600M, export: {ctranslate2: int8}}
  lora: {start: hf:facebook/nllb-200-3.3B, lora: {rank: 16}}
