name: PROJECT
version: "1.0"
profile: PROJECT
