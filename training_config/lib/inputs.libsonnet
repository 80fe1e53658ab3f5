// Each input is an indexer and the embedder that reads it. What is seen fewer than `min_count`
// times stays unknown, which teaches the model to handle unknown words.
local column(name, namespace, width, unknown_rate, lowercase=false) = {
  indexer: { type: 'column', column: name, namespace: namespace, lowercase: lowercase },
  min_count: 2,
  embedder: {
    type: 'dropped_embedding',
    vocab_namespace: namespace,
    embedding_dim: width,
    unknown_rate: unknown_rate,
  },
};

{
  words(width=100, unknown_rate=0.25):: column('form', 'words', width, unknown_rate, true),
  lemmas(width=100, unknown_rate=0.25):: column('lemma', 'lemmas', width, unknown_rate, true),
  // `name` is 'upos' or 'xpos'.
  tags(name='upos', width=100, unknown_rate=0.1):: column(name, name, width, unknown_rate),
  predicates(width=32):: column('predicate', 'predicates', width, 0) {
    indexer+: { required: false },
  },

  character_cnn(width=100):: {
    indexer: { type: 'spelling', namespace: 'characters' },
    min_count: 2,
    embedder: { type: 'character_cnn', output_dim: width },
  },
  character_bilstm(width=100):: {
    indexer: { type: 'spelling', namespace: 'characters' },
    min_count: 2,
    embedder: { type: 'character_bilstm', hidden_size: width / 2 },
  },

  // `settings` are those of the embedder.
  transformer(model_name, settings={}):: {
    indexer: { type: 'text' },
    embedder: { type: 'transformer', model_name: model_name } + settings,
  },
  word_vectors(path, settings={}):: {
    indexer: { type: 'text' },
    embedder: { type: 'word_vectors', path: path } + settings,
  },
}
