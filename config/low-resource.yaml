# A study of methods with little parallel text: the first 5,000 pairs of Multi30k, and the others as
# monolingual text. Its results are in docs/methods.md. The data (Elliott, Frank, Sima'an and Specia
# 2016) are for non-commercial research and education. For a copy on disk, add
# --config 'data={root: /data/multi30k/task1/raw}'.
name: low-resource
output: results-low-resource
languages: {source: en, target: de}

data:
  root: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw
  train:
    captions: {source: train.en.gz, target: train.de.gz, rows: 1-5000}
  dev: {source: val.en.gz, target: val.de.gz}
  test:
    flickr2016: {source: test_2016_flickr.en.gz, target: test_2016_flickr.de.gz}
  monolingual:   # the two halves share no caption, so neither translates the other
    english: {source: train.en.gz, rows: 5001-17000}
    german: {target: train.de.gz, rows: 17001-}
    all_german: {target: train.de.gz, rows: 5001-}
  checksums:
    test_2016_flickr.de.gz: 9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8
    test_2016_flickr.en.gz: 611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9
    train.de.gz: 726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6
    train.en.gz: d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f
    val.de.gz: f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a
    val.en.gz: 14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28

# The baseline has only default settings, which give it 48 epochs. A system that sees more text in
# an epoch is given fewer epochs, to keep its training time near the baseline's.
systems:
  baseline: {}
  rdrop: {methods: {rdrop: true}}
  bidirectional: {methods: {bidirectional: true}}
  moving_average: {methods: {moving_average: true}}

  denoising:
    methods: {denoising: [english, german]}
    training: {epochs: 24}
  online:
    methods: {online_backtranslation: [english, german]}
    training: {epochs: 20}
  reverse:   # translates the German text for the next two systems
    languages: {source: de, target: en}
  backtranslation: &offline
    backtranslation: {monolingual: [all_german], system: reverse, upsample: 2}
    training: {epochs: 8}
  combined:
    <<: *offline
    methods: {rdrop: {alpha: 1.5}}
    training: {epochs: 10}

  ensemble: {ensemble: {members: [rdrop, bidirectional]}}
  student: &student   # half the baseline's parameters
    model: {width: 80, feed_forward: 112, dropout: 0.2}
    training: {epochs: 32}
  distilled:
    <<: *student
    methods: {distillation: [ensemble]}

  reinforce:
    start: baseline
    methods: {reinforce: bleu}
    training: {epochs: 1}
