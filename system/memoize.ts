/** Works `derive` out once for each object, for as long as that object lives. The objects must not change. */
export function memoize<Key extends object, Value extends NonNullable<unknown>>(
  derive: (key: Key) => Value,
): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => {
    let value = known.get(key);
    if (value === undefined) {
      value = derive(key);
      known.set(key, value);
    }
    return value;
  };
}
