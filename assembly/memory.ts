// Element access on columns, which the kernel sees as bare addresses.

export function u32At(column: usize, index: u32): u32 {
  return load<u32>(column + ((<usize>index) << 2));
}

export function f64At(column: usize, index: u32): f64 {
  return load<f64>(column + ((<usize>index) << 3));
}

export function setU32(column: usize, index: u32, value: u32): void {
  store<u32>(column + ((<usize>index) << 2), value);
}

export function setF64(column: usize, index: u32, value: f64): void {
  store<f64>(column + ((<usize>index) << 3), value);
}
