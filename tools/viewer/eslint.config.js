import typescript from "typescript-eslint";

export default typescript.config({
  files: ["src/**/*.ts"],
  extends: typescript.configs.recommendedTypeChecked,
  languageOptions: { parserOptions: { projectService: true } },
  rules: {
    // Text from a trace must stay text.
    "no-restricted-properties": [
      "error",
      ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
    ],
  },
});
