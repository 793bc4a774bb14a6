// The bundler imports these files as strings.
declare module "*.glsl" {
  const text: string;
  export default text;
}
declare module "*.css" {
  const text: string;
  export default text;
}
