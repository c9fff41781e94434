// What the build makes of the two engines. package.json's `imports` says where each lies.

declare module "#compiled-kernel" {
  /** assembly/, compiled, in base 64. */
  const base64: string;
  export default base64;
}

declare module "#baseline" {
  const baseline: typeof import("./baseline/baseline.js");
  export default baseline;
}
