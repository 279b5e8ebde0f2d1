# The E2E challenge (Novikova, Dušek and Rieser 2017; CC BY-SA 4.0): from a restaurant's attributes
# to a description. Its baseline, TGen, has 65.93 lowercased BLEU on test. Fetch the CSV files:
#
#   git clone https://github.com/tuetschek/e2e-dataset config/e2e
#
# or point at a copy, compressed or not, with --config 'data={root: /data/e2e}'.
name: e2e
output: results-e2e
languages: {source: attributes, target: en}

data:
  root: e2e
  train:
    restaurants: {path: trainset.csv*, columns: {source: mr, target: ref}}
  dev: {path: devset.csv*, columns: {source: mr, target: ref}, group: true}
  test:
    test: {path: testset_w_refs.csv*, columns: {source: mr, target: ref}, group: true}

cleaning: {skip: [ratio, numbers]}   # a description need not be as long as its attributes
subwords: {size: 1000}
model: {preset: tiny, encoder_layers: 2, decoder_layers: 2}
training: {epochs: 3}
scoring: {lowercase: true, metrics: [bleu, chrf, rouge_l]}
