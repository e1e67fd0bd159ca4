const { configs } = require("@eslint/js");

const MARKUP = ["innerHTML", "outerHTML", "insertAdjacentHTML", "write"];

module.exports = [
  configs.recommended,
  {
    rules: {
      // TypeScript knows the browser's names, and the types in comments.
      "no-undef": "off",
      "no-unused-vars": ["error", { argsIgnorePattern: "^_$" }],
      eqeqeq: "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...MARKUP.map((property) => ({ property, message: "Use dom.js." })),
      ],
    },
  },
];
