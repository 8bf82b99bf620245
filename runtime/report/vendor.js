// Rebuilds vendor/ from the versions in package-lock.json, with only the parts that the page uses.
import { copyFile } from "node:fs/promises";
import { build } from "esbuild";

for (const [name, entry] of Object.entries({ three: "./page/three.js", uplot: "uplot" })) {
  await build({ entryPoints: [entry], bundle: true, minify: true, format: "esm", outfile: `vendor/${name}.min.js` });
  await copyFile(`node_modules/${name}/LICENSE`, `vendor/${name}.LICENSE`);
}
await copyFile("node_modules/uplot/dist/uPlot.min.css", "vendor/uplot.min.css");
