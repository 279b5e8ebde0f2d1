# Spanish into five languages of the AmericasNLP 2021 shared task (Mager et al. 2021), as one model
# and as a model for each. Its data is at https://github.com/AmericasNLP/americasnlp2021, which credits
# each corpus. Give each language a folder with gzipped files, as in aym/train.es.gz, aym/dev.aym.gz
# and aym/test.aym.gz, and point at their parent:
#
#   nmt run config/americasnlp.yaml --config 'data={root: /data/americasnlp}'
name: americasnlp
output: results-americasnlp
languages: {source: es, target: [aym, bzd, cni, hch, oto]}

data:
  root: americasnlp
  train:
    official: {source: "{target}/train.es.gz", target: "{target}/train.{target}.gz"}
  dev: {source: "{target}/dev.es.gz", target: "{target}/dev.{target}.gz"}
  test: {source: "{target}/test.es.gz", target: "{target}/test.{target}.gz"}

subwords: {size: 4000}
model: {preset: compact}
training: {epochs: 12, batch_tokens: 1024}
validation: {metric: chrf, every: 4 epochs}
averaging: {last: 1, best: 1}
scoring: {metrics: [chrf, bleu]}
decoding: {method: greedy}

# Models this weak write short, looping output under greedy and beam search. So each is also decoded
# by minimum Bayes risk, which aims at chrF. That system is an ensemble with one member, so that it
# reuses the checkpoint that greedy search selected, and the selection is not repeated.
systems:
  separate:
    multilingual: false
    ensemble: [separate_greedy]
    decoding: &mbr {method: mbr, samples: 16, top_k: 50}
  joint: {ensemble: [joint_greedy], decoding: *mbr}
  separate_greedy: {multilingual: false}
  joint_greedy: {}
