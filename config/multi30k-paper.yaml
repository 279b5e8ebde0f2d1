# Multi30k as papers score it: lowercased, tokenised text, and no further tokenisation. Wu et al.
# (2021) report 41.02 BLEU on test 2016 with a Transformer of this size. The data (Elliott, Frank,
# Sima'an and Specia 2016) are for non-commercial research and education. For a copy on disk:
#
#   snakemake --cores all --configfile config/multi30k-paper.yaml --config 'data={root: /data/multi30k/task1/tok}'
name: multi30k-paper
output: results-multi30k-paper
languages: {source: en, target: de}

data:
  root: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/tok
  train:
    captions: {source: train.lc.norm.tok.en, target: train.lc.norm.tok.de}
  dev: {source: val.lc.norm.tok.en, target: val.lc.norm.tok.de}
  test:
    flickr2016: {source: test_2016_flickr.lc.norm.tok.en, target: test_2016_flickr.lc.norm.tok.de}
  checksums:
    test_2016_flickr.lc.norm.tok.de: c6a33d39d48f9f510de147651316cd9d918e09ad0219df734a2f16b6baccacc4
    test_2016_flickr.lc.norm.tok.en: 5b7f32627cf99eced828311b955dae9800bb52bc8b91cf8b6526829e605b29d2
    train.lc.norm.tok.de: cb5a23529b65ec2061f1dc446192a9c37382b63cc75f81a0be59d34894b3a505
    train.lc.norm.tok.en: 08925f8e0572bcd5a006702fc5fe20e2d77c6917d4eebd576fc20de6693c2119
    val.lc.norm.tok.de: 97232bd273eceb7207f689527386a97e4be2616b18ada47576bdaf96c8ae1f00
    val.lc.norm.tok.en: 46573ce391ae227f1c72f873392436a20ef18e0a6d518098cfbd70b77c8572ec

tokenization: {method: none}
subwords: {size: 6000}
model: {preset: compact, encoder_layers: 4, decoder_layers: 4, feed_forward: 384, dropout: 0.25}
methods: {rdrop: {alpha: 1.5}, bidirectional: 0.33, sampled_softmax: true}
# The learning rate anneals to whichever limit comes first. On two cores, that is the minutes.
training: {epochs: 45, minutes: 57, batch_tokens: 2048, weight_decay: 0.1}
decoding: {length_penalty: 1.3}
validation: {every: 400}
scoring: {tokenizer: none}
