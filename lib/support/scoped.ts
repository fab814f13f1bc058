/**
 * State that belongs to an owner and is made on first use. A feature keeps its state this way, so that
 * the owner's type need not know the feature and a run that never uses it pays nothing.
 */
export function scoped<Owner extends object, State>(create: (owner: Owner) => State): (owner: Owner) => State {
  const states = new WeakMap<Owner, State>();
  return (owner) => states.getOrInsertComputed(owner, create);
}

export function once<T>(create: () => T): () => T {
  let made: { value: T } | undefined;
  return () => {
    made ??= { value: create() };
    return made.value;
  };
}
