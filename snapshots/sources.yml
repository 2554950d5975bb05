sources:
  - name: raw
    tables:
      - name: couriers
        meta:
          external_location: "fixtures/couriers_{{ var('month', 'march') }}.csv"
