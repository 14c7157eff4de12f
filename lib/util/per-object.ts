/** Works a value out once for each object. The object must not change: a change makes a new one. */
export function perObject<Key extends object, Value>(derive: (object: Key) => Value): (object: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (object) => {
    let value = known.get(object);
    if (value === undefined) known.set(object, (value = derive(object)));
    return value;
  };
}
