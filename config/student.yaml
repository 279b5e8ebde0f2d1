# An ensemble on Multi30k, distilled into a small, fast student that is exported with a shortlist.
# config/multi30k.yaml says whose data that is, and how to use a copy on disk.
name: student
output: results-student
languages: {source: en, target: de}

data:
  root: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw
  train:
    captions: {source: train.en.gz, target: train.de.gz}
  dev: {source: val.en.gz, target: val.de.gz}
  test:
    flickr2016: {source: test_2016_flickr.en.gz, target: test_2016_flickr.de.gz}
  checksums:
    test_2016_flickr.de.gz: 9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8
    test_2016_flickr.en.gz: 611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9
    train.de.gz: 726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6
    train.en.gz: d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f
    val.de.gz: f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a
    val.en.gz: 14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28

training: {epochs: 6}

systems:
  member: {}
  deep: {model: {encoder_layers: 4, decoder_layers: 4}, methods: {sampled_softmax: true}}
  ensemble: {ensemble: [member, deep]}
  student:
    model: {preset: student}
    methods: {distillation: {teachers: [ensemble], level: sequence}, sampled_softmax: true}
    decoding: {method: greedy}
    export: {ctranslate2: int8, shortlist: true}
